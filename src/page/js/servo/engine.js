// Servo's answers where they differ from Chromium's.
