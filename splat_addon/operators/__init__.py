"""One module for each user action: it reads properties, calls one function and reports."""
