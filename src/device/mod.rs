//! Phones: Android through adb, and iOS through WebDriverAgent.
