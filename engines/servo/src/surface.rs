//! A frame buffer in memory, drawn by WebRender's software GL.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

use dpi::PhysicalSize;
use servo::{DeviceIntRect, RenderingContext, RgbaImage};

pub struct Surface {
    gl: swgl::Context,
    size: Cell<PhysicalSize<u32>>,
}

impl Surface {
    pub fn new(size: PhysicalSize<u32>) -> Self {
        let surface = Self { gl: swgl::Context::create(), size: Cell::new(size) };
        surface.resize(size);
        surface
    }

    pub fn image(&self) -> RgbaImage {
        let (pixels, width, height, stride) = self.gl.get_color_buffer(0, true);
        // SAFETY: swgl owns `height` rows of `stride` bytes, and only this thread draws to them.
        let rows = unsafe { std::slice::from_raw_parts(pixels.cast::<u8>(), (height * stride) as usize) };
        // The rows are bottom-up, and the pixels BGRA.
        RgbaImage::from_fn(width as u32, height as u32, |x, y| {
            let at = (height as usize - 1 - y as usize) * stride as usize + x as usize * 4;
            image::Rgba([rows[at + 2], rows[at + 1], rows[at], u8::MAX])
        })
    }
}

impl RenderingContext for Surface {
    /// airstep always asks for the whole viewport, and crops it itself.
    fn read_to_image(&self, _whole: DeviceIntRect) -> Option<RgbaImage> {
        Some(self.image())
    }

    fn size(&self) -> PhysicalSize<u32> {
        self.size.get()
    }

    fn resize(&self, size: PhysicalSize<u32>) {
        self.size.set(size);
        self.gl.make_current();
        self.gl.init_default_framebuffer(0, 0, size.width as i32, size.height as i32, 0, std::ptr::null_mut());
    }

    fn prepare_for_rendering(&self) {
        gleam::gl::Gl::bind_framebuffer(&self.gl, gleam::gl::FRAMEBUFFER, 0);
    }

    fn present(&self) {}

    fn make_current(&self) -> Result<(), surfman::Error> {
        self.gl.make_current();
        Ok(())
    }

    fn gleam_gl_api(&self) -> Rc<dyn gleam::gl::Gl> {
        Rc::new(self.gl)
    }

    fn glow_gl_api(&self) -> Arc<glow::Context> {
        unreachable!("only WebGL and windowed embedders ask for glow")
    }
}
