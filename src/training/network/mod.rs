//! Networks in `f32`: their weights, their gradients, and the steps that follow those.

mod gru;
pub mod losses;
pub mod matrix;
pub mod optimizer;
pub mod tape;
pub mod weights;
