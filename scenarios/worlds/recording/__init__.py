"""Real footage as a world: a video, a bag or a folder of pictures, a frame in each tick."""
