//! One file of an input, unpacked and opened.

use std::io::{self, Read};
use std::num::NonZeroU64;

use gis_formats::{Error, Feature, Files, Layer, ReadOptions};
use taskbag_clipper::Bounds;
use taskbag_sdk::prelude::*;

/// About this much of a file is read to learn where it lies.
const SAMPLE_BYTES: u64 = 1 << 20;

/// The file that the user named, or one of those in a folder.
///
/// It travels as bytes, so that the serde code of every format's header is compiled here and not in each plugin.
#[derive(Clone, Serialize, Deserialize)]
#[serde(into = "Bytes", try_from = "Bytes")]
pub struct Tile {
    pub files: InputFiles,
    pub layer: Layer,
}

impl From<Tile> for Bytes {
    fn from(tile: Tile) -> Self {
        postcard::to_stdvec(&(tile.files, tile.layer)).expect("a layer can be written to memory").into()
    }
}

impl TryFrom<Bytes> for Tile {
    type Error = postcard::Error;

    fn try_from(bytes: Bytes) -> Result<Self, Self::Error> {
        postcard::from_bytes(&bytes).map(|(files, layer)| Self { files, layer })
    }
}

impl Tile {
    /// Reads the start of `input`, after unpacking it into blobs if it is compressed or not in UTF-8.
    pub fn open(input: &Input, mut options: ReadOptions) -> Result<Self, Error> {
        let mut files = InputFiles { input: input.clone(), unpacked: Vec::new() };
        let mut unpacked = Vec::new();
        gis_formats::unpack(&files, &mut options.layer, &mut |extension: Option<&str>, content: &mut dyn Read| {
            let mut writer = Writer::new();
            io::copy(content, &mut writer)?;
            unpacked.push((extension.map(str::to_owned), writer.finish()));
            Ok(())
        })?;
        files.unpacked = unpacked;
        Ok(Self { layer: Layer::open(&files, options)?, files })
    }

    pub fn name(&self) -> &str {
        self.files.name()
    }

    /// The box around a sample of the features. It is empty only if the whole file has no geometry.
    pub fn sample_bounds(&self) -> Result<Bounds, Error> {
        let mut bounds = Bounds::EMPTY;
        for step in [self.layer.size() / SAMPLE_BYTES, 1].into_iter().filter_map(NonZeroU64::new) {
            self.layer.sample(&self.files, step, |feature: &mut Feature| {
                bounds = bounds.union(feature.geometry.bounds());
                Ok::<_, Error>(())
            })?;
            if !bounds.is_empty() {
                break;
            }
        }
        Ok(bounds)
    }

    pub fn has_geometry(&self) -> Result<bool, Error> {
        Ok(!self.sample_bounds()?.is_empty())
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct InputFiles {
    input: Input,
    /// Blobs that replace the main file (no extension) and its companions.
    unpacked: Vec<(Option<String>, Blob)>,
}

impl InputFiles {
    fn unpacked_file(&self, extension: Option<&str>) -> Option<&Blob> {
        self.unpacked.iter().find(|(found, _)| found.as_deref() == extension).map(|(_, blob)| blob)
    }

    fn main(&self) -> Result<taskbag_sdk::Reader> {
        self.unpacked_file(None).map_or_else(|| self.input.open(), Blob::open)
    }
}

impl Files for InputFiles {
    fn name(&self) -> &str {
        self.input.name()
    }

    fn open(&self) -> io::Result<Box<dyn gis_formats::Source + '_>> {
        Ok(Box::new(self.main().map_err(io::Error::other)?))
    }

    fn companion(&self, extension: &str) -> io::Result<Option<Box<dyn gis_formats::Source + '_>>> {
        let reader = match self.unpacked_file(Some(extension)) {
            Some(blob) => Some(blob.open().map_err(io::Error::other)?),
            None => self.input.companion(extension),
        };
        Ok(reader.map(|reader| Box::new(reader) as _))
    }
}
