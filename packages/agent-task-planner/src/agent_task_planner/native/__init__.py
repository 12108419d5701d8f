"""OR-Tools, through the compiled helpers under its Python API.

They load and build models several times faster than the documented wrappers, but are no stable interface. So
each is used in one module here, which takes and returns plain values.
"""
