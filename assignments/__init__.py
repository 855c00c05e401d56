"""The bundled course: one folder for each problem set."""
