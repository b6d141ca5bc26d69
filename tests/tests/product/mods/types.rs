//! The data and the resource of these tests' game.

use scenebake::prelude::*;

#[derive(SceneValue, Debug, PartialEq)]
pub struct Trinket {
    pub worth: u32,
    pub weight: u32,
}

#[derive(SceneValue, Debug, PartialEq)]
pub struct Climate {
    pub rain: u8,
    pub wind: u8,
    pub shelter: Option<ObjectHandle>,
}
