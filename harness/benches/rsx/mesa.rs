//! Draws the scenes with llvmpipe, through OSMesa. It draws to a framebuffer object from buffer objects,
//! so that a frame involves no copy.

use anyhow::{Result, ensure};
use std::{
    ffi::{CStr, CString, c_char, c_void},
    ptr::null,
};

use crate::scenes::*;

// OpenGL's numbers.
const FRAMEBUFFER: u32 = 0x8d40;
const RENDERBUFFER: u32 = 0x8d41;
const TEXTURE_2D: u32 = 0xde1;
const BGRA: u32 = 0x80e1;
const RGBA8: u32 = 0x8058;
const UNSIGNED_BYTE: u32 = 0x1401;
const RGBA: u32 = 0x1908;
const COLOR_ATTACHMENT0: u32 = 0x8ce0;
const DEPTH24_STENCIL8: u32 = 0x88f0;
const DEPTH_STENCIL_ATTACHMENT: u32 = 0x821a;
const SRC_ALPHA: u32 = 0x302;
const ONE_MINUS_SRC_ALPHA: u32 = 0x303;
const DEPTH_TEST: u32 = 0xb71;
const CULL_FACE: u32 = 0xb44;
const RENDERER: u32 = 0x1f01;
const VERSION: u32 = 0x1f02;
const TEXTURE0: u32 = 0x84c0;
const TEXTURE_MIN_FILTER: u32 = 0x2801;
const LINEAR_MIPMAP_LINEAR: u32 = 0x2703;
const VERTEX_SHADER: u32 = 0x8b31;
const FRAGMENT_SHADER: u32 = 0x8b30;
const ARRAY_BUFFER: u32 = 0x8892;
const ELEMENT_ARRAY_BUFFER: u32 = 0x8893;
const STATIC_DRAW: u32 = 0x88e4;
const FLOAT: u32 = 0x1406;
const BLEND: u32 = 0xbe2;
const COLOR_DEPTH_AND_STENCIL: u32 = 0x4500;
const UNSIGNED_INT: u32 = 0x1405;
const TRIANGLES: u32 = 0x4;

pub struct Mesa {
    lookup: unsafe extern "C" fn(*const c_char) -> *const c_void,
    indices: u32,
}

/// Calls an OpenGL function, whose C types are those of the arguments as they are written.
macro_rules! gl {
    ($mesa:expr, $name:ident($($argument:expr),*) $(-> $result:ty)?) => {{
        let function = ($mesa.lookup)(concat!(stringify!($name), "\0").as_ptr().cast());
        assert!(!function.is_null(), "OSMesa lacks {}", stringify!($name));
        let function: unsafe extern "C" fn($(gl!(@any $argument)),*) $(-> $result)? = std::mem::transmute(function);
        function($($argument),*)
    }};
    (@any $argument:expr) => { _ };
}

impl Mesa {
    /// Makes a context the thread's current one, for as long as the process lasts.
    pub fn open() -> Result<Self> {
        // SAFETY: here and below, each function is called with its own signature and with live buffers
        // of the size that it is told.
        unsafe {
            let library = libc::dlopen(c"libOSMesa.so.8".as_ptr(), libc::RTLD_NOW);
            ensure!(!library.is_null(), "libOSMesa.so.8 is missing; install the package libosmesa6");
            let lookup = libc::dlsym(library, c"OSMesaGetProcAddress".as_ptr());
            let mesa =
                Self { lookup: std::mem::transmute::<*mut c_void, unsafe extern "C" fn(_) -> _>(lookup), indices: 0 };
            let context = gl!(mesa, OSMesaCreateContext(RGBA, 0usize) -> usize);
            let window = Box::into_raw(Box::new(0u32));
            ensure!(
                gl!(mesa, OSMesaMakeCurrent(context, window, UNSIGNED_BYTE, 1, 1) -> u8) != 0,
                "OSMesa gives no context"
            );
            ensure!(mesa.name().starts_with("llvmpipe"), "OSMesa uses {}, and not llvmpipe", mesa.name());
            let mut names = [0u32; 3];
            gl!(mesa, glGenFramebuffers(1, names.as_mut_ptr()));
            gl!(mesa, glGenRenderbuffers(2, names[1..].as_mut_ptr()));
            gl!(mesa, glBindFramebuffer(FRAMEBUFFER, names[0]));
            for (name, format, attachment) in
                [(names[1], RGBA8, COLOR_ATTACHMENT0), (names[2], DEPTH24_STENCIL8, DEPTH_STENCIL_ATTACHMENT)]
            {
                gl!(mesa, glBindRenderbuffer(RENDERBUFFER, name));
                gl!(mesa, glRenderbufferStorage(RENDERBUFFER, format, WIDTH, HEIGHT));
                gl!(mesa, glFramebufferRenderbuffer(FRAMEBUFFER, attachment, RENDERBUFFER, name));
            }
            gl!(mesa, glViewport(0, 0, WIDTH, HEIGHT));
            let [blue, green, red, alpha] = BACKGROUND.to_le_bytes().map(|byte| f32::from(byte) / 255.0);
            gl!(mesa, glClearColor(red, green, blue, alpha));
            gl!(mesa, glBlendFunc(SRC_ALPHA, ONE_MINUS_SRC_ALPHA));
            [DEPTH_TEST, CULL_FACE].into_iter().for_each(|capability| gl!(mesa, glEnable(capability)));
            (0..2).for_each(|unit| mesa.load_texture(unit));
            Ok(mesa)
        }
    }

    /// The renderer and its version.
    pub fn name(&self) -> String {
        // SAFETY: see `open`.
        let text =
            |which: u32| unsafe { CStr::from_ptr(gl!(self, glGetString(which) -> *const c_char)) }.to_string_lossy();
        format!("{}, {}", text(RENDERER), text(VERSION))
    }

    fn load_texture(&self, unit: u32) {
        // SAFETY: see `open`.
        unsafe {
            gl!(self, glActiveTexture(TEXTURE0 + unit));
            gl!(self, glBindTexture(TEXTURE_2D, 1 + unit));
            gl!(self, glTexParameteri(TEXTURE_2D, TEXTURE_MIN_FILTER, LINEAR_MIPMAP_LINEAR));
            for (level, texels) in (0u32..).zip(texture(unit)) {
                let side = TEXTURE_SIDE >> level;
                gl!(self, glTexImage2D(TEXTURE_2D, level, RGBA8, side, side, 0, BGRA, UNSIGNED_BYTE, texels.as_ptr()));
            }
        }
    }

    pub fn load(&mut self, scene: &Scene) -> Result<()> {
        let (result, colour) = match scene.shading {
            Shading::Blended => ("second", "passed"),
            Shading::Textured => ("second", "texture2D(first_image, passed.xy) * texture2D(second_image, passed.zw)"),
            Shading::Lit => ("dot(second, constants[4]) * constants[5]", "passed"),
        };
        let rows = [0, 1, 2, 3].map(|row| format!("dot(gl_Vertex, constants[{row}])")).join(", ");
        let vertex = format!(
            "uniform vec4 constants[6]; attribute vec4 second; varying vec4 passed;
             void main() {{ gl_Position = vec4({rows}); passed = {result}; }}"
        );
        let fragment = format!(
            "uniform sampler2D first_image, second_image; varying vec4 passed; void main() {{ gl_FragColor = {colour}; }}"
        );
        self.indices = scene.indices.len() as u32;
        // SAFETY: see `open`.
        unsafe {
            let program = gl!(self, glCreateProgram() -> u32);
            for (kind, source) in [(VERTEX_SHADER, vertex), (FRAGMENT_SHADER, fragment)] {
                let (shader, source) = (gl!(self, glCreateShader(kind) -> u32), CString::new(source)?);
                gl!(self, glShaderSource(shader, 1, [source.as_ptr()].as_ptr(), null::<i32>()));
                gl!(self, glCompileShader(shader));
                gl!(self, glAttachShader(program, shader));
            }
            gl!(self, glBindAttribLocation(program, 1, c"second".as_ptr()));
            gl!(self, glLinkProgram(program));
            gl!(self, glUseProgram(program));
            let uniform = |name: &CStr| gl!(self, glGetUniformLocation(program, name.as_ptr()) -> i32);
            let constants = [&PROJECTION[..], &[LIGHT, MATERIAL]].concat();
            gl!(self, glUniform4fv(uniform(c"constants"), 6, constants.as_ptr()));
            gl!(self, glUniform1i(uniform(c"second_image"), 1));
            let vertices = (1, ARRAY_BUFFER, size_of_val(&scene.vertices[..]), scene.vertices.as_ptr().cast::<u32>());
            for (name, kind, size, data) in
                [vertices, (2, ELEMENT_ARRAY_BUFFER, 4 * scene.indices.len(), scene.indices.as_ptr())]
            {
                gl!(self, glBindBuffer(kind, name));
                gl!(self, glBufferData(kind, size, data, STATIC_DRAW));
            }
            for (attribute, floats, offset) in [(0, 3, 0usize), (1, 4, 12)] {
                gl!(self, glVertexAttribPointer(attribute, floats, FLOAT, 0u8, 28, offset));
                gl!(self, glEnableVertexAttribArray(attribute));
            }
            if scene.shading == Shading::Blended {
                gl!(self, glEnable(BLEND))
            } else {
                gl!(self, glDisable(BLEND))
            }
            let error = gl!(self, glGetError() -> u32);
            ensure!(error == 0, "OpenGL reports error {error:#x}");
        }
        Ok(())
    }

    pub fn draw(&self) {
        // SAFETY: see `open`.
        unsafe {
            gl!(self, glClear(COLOR_DEPTH_AND_STENCIL));
            gl!(self, glDrawElements(TRIANGLES, self.indices, UNSIGNED_INT, 0usize));
            gl!(self, glFinish());
        }
    }

    /// A8R8G8B8, from the top row down.
    pub fn frame(&self) -> Vec<u32> {
        let mut pixels = vec![0u32; (WIDTH * HEIGHT) as usize];
        // SAFETY: see `open`.
        unsafe { gl!(self, glReadPixels(0, 0, WIDTH, HEIGHT, BGRA, UNSIGNED_BYTE, pixels.as_mut_ptr())) };
        pixels.rchunks(WIDTH as usize).flatten().copied().collect()
    }
}
