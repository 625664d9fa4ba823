//! The programs and data inside the file: pins, unpacking and checks.
