//! Compares frames by their pixels, and draws where they differ.

use crate::{
    files,
    suite::expect::{Frame, Region},
    text,
};
use anyhow::{Context, Result, ensure};
use image::{
    GrayImage, ImageReader, Luma, Rgb, RgbImage,
    codecs::png::{CompressionType, FilterType, PngEncoder},
    imageops,
};
use imageproc::{
    distance_transform::Norm,
    drawing::draw_hollow_rect_mut,
    morphology::dilate,
    rect::Rect,
    region_labelling::{Connectivity, connected_components},
};
use std::{collections::BTreeMap, path::Path};

/// The longest side of a frame, in pixels.
const SIDE_LIMIT: u32 = 8192;
/// Changed pixels up to twice this far apart belong to one region.
const REACH: u8 = 4;
const BOX: Rgb<u8> = Rgb([0, 255, 255]);

pub struct Difference {
    /// How many pixels changed, and in which regions.
    pub summary: String,
    /// Largest first.
    pub regions: Vec<Region>,
    /// By how much each pixel of the actual frame is off, or 0 where that is allowed.
    distances: GrayImage,
}

/// The pixels of a picture, whatever palette, depth or alpha it was saved with.
pub fn load(path: &Path) -> Result<RgbImage> {
    let decode = || -> image::ImageResult<RgbImage> {
        let mut reader = ImageReader::open(path)?.with_guessed_format()?;
        let mut limits = image::Limits::default();
        (limits.max_image_width, limits.max_image_height) = (Some(SIDE_LIMIT), Some(SIDE_LIMIT));
        reader.limits(limits);
        Ok(reader.decode()?.into_rgb8())
    };
    decode().with_context(|| format!("cannot read {} as a PNG of at most {SIDE_LIMIT} pixels a side", path.display()))
}

pub fn encode(picture: &RgbImage, compression: CompressionType) -> Result<Vec<u8>> {
    let mut png = Vec::new();
    picture.write_with_encoder(PngEncoder::new_with_quality(&mut png, compression, FilterType::Adaptive))?;
    Ok(png)
}

pub fn save(picture: &RgbImage, path: &Path) -> Result<()> {
    files::write(path, encode(picture, CompressionType::Fast)?)
}

/// A hash of the size and the pixels, never of a file's bytes.
pub fn hash(picture: &RgbImage) -> blake3::Hash {
    blake3::Hasher::new().update(&picture.width().to_le_bytes()).update(picture.as_raw()).finalize()
}

/// How `actual` differs from `expected`, if it does by more than `rules` allow.
pub fn compare(expected: &RgbImage, actual: &RgbImage, rules: &Frame) -> Result<Option<Difference>> {
    if expected == actual {
        return Ok(None);
    }
    let (width, height) = actual.dimensions();
    if expected.dimensions() != (width, height) {
        let summary = format!("it is {width}x{height}, expected {}x{}", expected.width(), expected.height());
        let distances = GrayImage::from_pixel(width, height, Luma([1]));
        return Ok(Some(Difference { summary, regions: vec![Region { x: 0, y: 0, width, height }], distances }));
    }
    let mut compared = 0_u64;
    let distances = GrayImage::from_fn(width, height, |x, y| {
        let counts = !rules.ignore.iter().any(|region| region.contains(x, y));
        compared += u64::from(counts);
        let channels = expected[(x, y)].0.into_iter().zip(actual[(x, y)].0).map(|(a, b)| a.abs_diff(b));
        Luma([channels.max().filter(|&distance| counts && distance > rules.tolerance.levels).unwrap_or(0)])
    });
    ensure!(compared > 0, "the ignored regions cover all of {}, so nothing is checked", rules.file.display());
    let changed = distances.iter().filter(|&&distance| distance > 0).count();
    if changed as f64 <= rules.tolerance.pixels.0 * compared as f64 {
        return Ok(None);
    }
    let regions = regions(&distances);
    let named = regions.iter().take(5).map(|at| format!("{}x{} at ({}, {})", at.width, at.height, at.x, at.y));
    let summary = format!(
        "{} ({:.3}%) by up to {} levels, in {}: {}{}",
        text::count(changed, "pixel"),
        100.0 * changed as f64 / compared as f64,
        distances.iter().max().unwrap_or(&0),
        text::count(regions.len(), "region"),
        named.collect::<Vec<_>>().join(", "),
        if regions.len() > 5 { ", ..." } else { "" },
    );
    Ok(Some(Difference { summary, regions, distances }))
}

impl Difference {
    /// The expected frame in dim grey, with changes from red (slight) to yellow (large), and boxes around them.
    pub fn heat_map(&self, expected: &RgbImage) -> RgbImage {
        let (width, height) = self.distances.dimensions();
        let mut heat_map = RgbImage::from_fn(width, height, |x, y| match self.distances[(x, y)].0 {
            [0] => Rgb([expected[(x, y)].0.iter().map(|channel| channel / 10).sum(); 3]),
            [distance] => Rgb([255, distance, 0]),
        });
        draw_boxes(&mut heat_map, &self.regions);
        heat_map
    }
}

/// The bounding boxes of the clusters of pixels that are not zero.
fn regions(distances: &GrayImage) -> Vec<Region> {
    // The labelling needs room for one more label than a lone pixel gives it.
    let mut padded = GrayImage::new(distances.width() + 1, distances.height() + 1);
    imageops::replace(&mut padded, distances, 0, 0);
    let labels = connected_components(&dilate(&padded, Norm::LInf, REACH), Connectivity::Eight, Luma([0]));
    let mut corners = BTreeMap::new();
    for (x, y, _) in distances.enumerate_pixels().filter(|(_, _, distance)| distance.0 != [0]) {
        let [left, top, right, bottom] = corners.entry(labels[(x, y)].0).or_insert([x, y, x, y]);
        (*left, *top, *right, *bottom) = (x.min(*left), y.min(*top), x.max(*right), y.max(*bottom));
    }
    let region = |[x, y, right, bottom]: [u32; 4]| Region { x, y, width: right - x + 1, height: bottom - y + 1 };
    let mut regions: Vec<Region> = corners.into_values().map(region).collect();
    regions.sort_by_key(|region| std::cmp::Reverse(region.width * region.height));
    regions
}

fn draw_boxes(picture: &mut RgbImage, regions: &[Region]) {
    for region in regions {
        for margin in [3, 4] {
            let corner = Rect::at(region.x as i32 - margin as i32, region.y as i32 - margin as i32);
            draw_hollow_rect_mut(picture, corner.of_size(region.width + 2 * margin, region.height + 2 * margin), BOX);
        }
    }
}

/// Expected, actual and difference from left to right, with the changed regions boxed.
pub fn composite(mut panels: [RgbImage; 3], difference: &Difference) -> RgbImage {
    const GAP: u32 = 8;
    let width = panels.iter().map(|panel| panel.width() + GAP).sum::<u32>() - GAP;
    let mut whole = RgbImage::from_pixel(width, panels[0].height().max(panels[1].height()), Rgb([255; 3]));
    let mut left = 0;
    for panel in &mut panels {
        draw_boxes(panel, &difference.regions);
        imageops::replace(&mut whole, panel, left.into(), 0);
        left += panel.width() + GAP;
    }
    whole
}
