//! A message of the user's.

use base64::prelude::*;
use serde::{Deserialize, Serialize};

use crate::ai::Part;
use crate::secrets::Secrets;
use crate::studio::Result;
use crate::studio::error::refuse;

const MAX_IMAGES: usize = 4;
const MAX_FILES: usize = 8;
const MAX_IMAGE_BYTES: usize = 5 << 20;
const MAX_TEXT_BYTES: usize = 256 << 10;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Said {
    pub text: String,
    images: Vec<Image>,
    files: Vec<File>,
    /// The file in the editor.
    open: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Image {
    name: String,
    #[serde(default)]
    media_type: String,
    base64: String,
}

#[derive(Clone, Serialize, Deserialize)]
struct File {
    name: String,
    text: String,
}

impl Said {
    /// Within the limits, and without the declared secrets.
    pub fn checked(mut self, secrets: &Secrets, masks: bool) -> Result<Self> {
        if masks && !self.images.is_empty() {
            return refuse(
                "an attached image cannot be masked; remove it, or turn masking off in the privacy settings",
            );
        }
        if self.images.len() > MAX_IMAGES || self.files.len() > MAX_FILES {
            return refuse(format!("a message takes up to {MAX_IMAGES} images and {MAX_FILES} files"));
        }
        if self.text.trim().is_empty() && self.images.is_empty() && self.files.is_empty() {
            return refuse("the message is empty");
        }
        for Image { name, media_type, base64 } in &mut self.images {
            let bytes = BASE64_STANDARD.decode(&*base64).unwrap_or_default();
            *media_type = image::guess_format(&bytes).map_or("", |format| format.to_mime_type()).into();
            if !["image/png", "image/jpeg", "image/gif", "image/webp"].contains(&media_type.as_str()) {
                return refuse(format!("{name} is not a PNG, JPEG, GIF or WebP image"));
            }
            if bytes.len() > MAX_IMAGE_BYTES {
                return refuse(format!("{name} is over {} MB; attach a smaller image", MAX_IMAGE_BYTES >> 20));
            }
        }
        let texts = self.files.iter_mut().map(|file| (&*file.name, &mut file.text));
        for (name, text) in texts.chain([("the message", &mut self.text)]) {
            if text.len() > MAX_TEXT_BYTES || text.contains('\0') {
                return refuse(format!("{name} must be text of up to {} KB", MAX_TEXT_BYTES >> 10));
            }
            secrets.redact_in_place(text);
        }
        Ok(self)
    }

    /// Masking may have been turned on while the message waited.
    pub fn parts(&self, masks: bool) -> Vec<Part> {
        let mut text = self.text.clone();
        text.extend(self.open.iter().map(|path| format!("\n\n(The editor shows {path}.)")));
        for File { name, text: content } in &self.files {
            text += &format!("\n\n<attached_file name={name:?}>\n{content}\n</attached_file>");
        }
        let image = |image: &Image| match masks {
            true => Part::Text("(An attached image was left out here, since it cannot be masked.)".into()),
            false => Part::Image { media_type: image.media_type.clone(), base64: image.base64.clone() },
        };
        let text = (!text.trim().is_empty()).then_some(Part::Text(text));
        text.into_iter().chain(self.images.iter().map(image)).collect()
    }
}
