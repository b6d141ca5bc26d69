//! What a game can give a prefab's parameter.

use std::borrow::Borrow;

use super::SceneValue;

/// Any [`SceneValue`] that is `Send`, or a `&str` for a `String`.
#[diagnostic::on_unimplemented(message = "`{Self}` is neither a `SceneValue` nor a `&str`")]
pub trait Argument {
    #[doc(hidden)]
    type Value: SceneValue + Send;

    #[doc(hidden)]
    fn as_value(&self) -> impl Borrow<Self::Value>;

    #[doc(hidden)]
    fn into_value(self) -> Self::Value;
}

impl<T: SceneValue + Send> Argument for T {
    type Value = T;

    fn as_value(&self) -> impl Borrow<T> {
        self
    }

    fn into_value(self) -> T {
        self
    }
}

impl Argument for &str {
    type Value = String;

    fn as_value(&self) -> impl Borrow<String> {
        String::from(*self)
    }

    fn into_value(self) -> String {
        self.to_owned()
    }
}
