//! The SDK as a plugin's author sees it.

mod map_reduce;
mod ranks;
mod tasks;
mod text;
