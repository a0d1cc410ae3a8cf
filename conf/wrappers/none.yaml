# No wrappers at all.
{}
