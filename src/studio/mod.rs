//! The workbench and chat, served to the user's own browser.
