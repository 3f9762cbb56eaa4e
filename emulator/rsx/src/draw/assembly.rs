//! Groups a draw's elements into points, lines and polygons.

use crate::{Fault, error::invalid};

/// Among elements: the primitive ends, and another starts.
pub const RESTART_MARK: u32 = u32::MAX;

#[rustfmt::skip]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topology { Points, Lines, LineLoop, LineStrip, Triangles, TriangleStrip, TriangleFan, Quads, QuadStrip, Polygon }

impl Topology {
    pub fn from_number(number: u32) -> Result<Self, Fault> {
        use Topology::*;
        let all =
            [Points, Lines, LineLoop, LineStrip, Triangles, TriangleStrip, TriangleFan, Quads, QuadStrip, Polygon];
        all.get((number as usize).wrapping_sub(1))
            .map_or_else(|| invalid("primitive type", number), |&topology| Ok(topology))
    }

    pub fn has_faces(self) -> bool {
        self >= Self::Triangles
    }
}

/// `ends` are the vertices that may give a flat colour: the first and the last.
pub trait Sink {
    fn point(&mut self, vertex: u32);
    /// A line that is not `joined` to the one before starts the stipple pattern afresh.
    fn line(&mut self, ends: [u32; 2], joined: bool);
    /// Convex, in order around its edge.
    fn polygon(&mut self, vertices: &[u32], ends: [u32; 2]);
    /// Called between primitives.
    fn relieve(&mut self) -> Result<(), Fault>;
}

pub fn assemble(topology: Topology, elements: &[u32], sink: &mut impl Sink) -> Result<(), Fault> {
    for run in elements.split(|&element| element == RESTART_MARK) {
        let length = run.len();
        let count = match topology {
            Topology::Points => length,
            Topology::Lines => length / 2,
            Topology::LineLoop if length > 1 => length,
            Topology::LineLoop | Topology::LineStrip => length.saturating_sub(1),
            Topology::Triangles => length / 3,
            Topology::TriangleStrip | Topology::TriangleFan => length.saturating_sub(2),
            Topology::Quads => length / 4,
            Topology::QuadStrip => (length / 2).saturating_sub(1),
            Topology::Polygon => usize::from(length > 2),
        };
        for i in 0..count {
            match topology {
                Topology::Points => sink.point(run[i]),
                Topology::Lines => sink.line([run[2 * i], run[2 * i + 1]], false),
                Topology::LineLoop | Topology::LineStrip => sink.line([run[i], run[(i + 1) % length]], i > 0),
                Topology::Triangles => sink.polygon(&run[3 * i..][..3], [run[3 * i], run[3 * i + 2]]),
                Topology::TriangleStrip => {
                    sink.polygon(&[run[i + i % 2], run[i + 1 - i % 2], run[i + 2]], [run[i], run[i + 2]])
                }
                Topology::TriangleFan => sink.polygon(&[run[0], run[i + 1], run[i + 2]], [run[i + 1], run[i + 2]]),
                Topology::Quads => sink.polygon(&run[4 * i..][..4], [run[4 * i], run[4 * i + 3]]),
                Topology::QuadStrip => {
                    sink.polygon(&[2, 0, 1, 3].map(|corner| run[2 * i + corner]), [run[2 * i], run[2 * i + 3]])
                }
                Topology::Polygon => sink.polygon(run, [run[0]; 2]),
            }
            sink.relieve()?;
        }
    }
    Ok(())
}
