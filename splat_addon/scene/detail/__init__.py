"""When the viewport and renders use level of detail, and where its trees come from."""
