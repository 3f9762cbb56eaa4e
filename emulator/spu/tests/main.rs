mod channels;
mod code;
mod floats;
mod idle;
mod mfc;
mod support;
mod text;
