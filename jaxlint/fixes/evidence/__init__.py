"""What a fix has to know of the code before it may be offered, or be called safe."""
