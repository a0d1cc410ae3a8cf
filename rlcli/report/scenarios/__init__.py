"""Several policies on the same episodes: their paired differences, and the page that shows them."""
