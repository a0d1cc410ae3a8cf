"""Why a run learns badly, as far as its own record shows."""
