//! Typed options. The command line and the web form are generated from them.
//!
//! | type of field | option |
//! |---|---|
//! | `String`, an integer, `f32`, `f64` | a value, required unless it has a default |
//! | `bool` | a flag |
//! | an enum that derives [`Choice`](trait@Choice) | one of its variants |
//! | [`Input`], [`Output`] | a file |
//! | [`InputFolder`], [`OutputFolder`] | a folder |
//! | [`InputFileOrFolder`] | a file or a folder |
//! | `Option<T>` | may be left out |
//! | `Vec<T>` | may be repeated; not for files |
//!
//! ```
//! use taskbag_sdk::prelude::*;
//!
//! #[derive(Choice)]
//! enum Filter {
//!     Nearest,
//!     CatmullRom,
//! }
//!
//! /// Makes a picture smaller.
//! #[derive(Options)]
//! struct Shrink {
//!     /// The picture. Its world file is read too.
//!     #[option(companions = ["pgw"])]
//!     picture: Input,
//!     /// How to blend pixels.
//!     #[option(default = Filter::CatmullRom)]
//!     filter: Filter,
//!     /// The new size, as a share of the old.
//!     #[option(default = 0.5, minimum = 0.01, maximum = 1.0)]
//!     scale: f64,
//!     /// Leave the colour profile out.
//!     strip_profile: bool,
//! }
//!
//! let specs = json!(Shrink::specs());
//! assert_eq!(specs[1]["choices"], json!(["nearest", "catmull-rom"]));
//! assert_eq!(specs[3]["name"], "strip-profile");
//! ```

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::Map;
use serde_json::{Value, json};

use crate::files::{Input, Output};
use crate::folders::{InputFileOrFolder, InputFolder, OutputFolder};

/// A plugin's options. Derive it, as [the module](self) shows.
pub trait Options: Sized {
    /// The plugin's help, from the struct's doc comment.
    const ABOUT: &'static str;

    /// Describes each option.
    fn specs() -> Vec<Spec>;

    /// Reads the options of a job.
    fn read(values: &mut Values) -> Result<Self>;
}

/// An enum that can be the type of an option. Derive it.
pub trait Choice: Sized {
    /// Every variant, as users spell it.
    const NAMES: &'static [&'static str];

    /// This variant, as users spell it.
    fn name(&self) -> &'static str;

    /// The variant that users spell so.
    fn from_name(name: &str) -> Option<Self>;
}

/// One option, as the manifest describes it.
#[derive(Clone, Debug, Serialize)]
#[serde(transparent)]
pub struct Spec(pub(crate) Value);

impl Spec {
    /// An option whose type is `T`.
    pub fn of<T: OptionType>(name: &str, help: &str) -> Self {
        T::describe(Self(json!({ "name": name, "help": help, "required": T::absent().is_none() })))
    }

    /// Gives the value to use when the option is left out.
    pub fn default<T: OptionType>(self, value: T) -> Self {
        self.with("default", value.to_json()).with("required", false)
    }

    /// Refuses smaller numbers.
    pub fn minimum<T: OptionType>(self, value: T::Single) -> Self {
        self.with("minimum", value.to_json())
    }

    /// Refuses larger numbers.
    pub fn maximum<T: OptionType>(self, value: T::Single) -> Self {
        self.with("maximum", value.to_json())
    }

    /// Lists the extensions of files that travel with this one.
    pub fn companions(self, extensions: &[&str]) -> Self {
        self.with("companions", extensions)
    }

    /// Lists, for a companion, the endings of the file names that do not have it: `[("xsd", &["geojson"])]`.
    ///
    /// The host then knows that writing `a.geojson` leaves an input's `a.xsd` alone.
    pub fn companion_exceptions(self, exceptions: &[(&str, &[&str])]) -> Self {
        self.with("companion_exceptions", Value::from_iter(exceptions.iter().copied()))
    }

    /// Says that setting this flag makes the job attach a file of `media_type`. The web console sets it if it can show one.
    pub fn attaches(self, media_type: &str) -> Self {
        self.with("attaches", media_type)
    }

    /// Lists the usual endings of this input's files. Among uploads of one stem, they tell the main file from the rest.
    pub fn extensions(self, extensions: &[&str]) -> Self {
        self.with("extensions", extensions)
    }

    /// Names the plugin that checks and describes this input as soon as it is chosen in the web console.
    pub fn check(self, plugin: &str) -> Self {
        self.with("check", plugin)
    }

    /// Lists options of the checking plugin, each with the option of this one that gives its value:
    /// `[("layer", "base-layer")]`.
    pub fn check_options(self, options: &[(&str, &str)]) -> Self {
        self.with("check_options", Value::from_iter(options.iter().copied()))
    }

    /// Says that this option names a field of the option `input`. The web console offers those that the check found.
    pub fn field_of(self, input: &str) -> Self {
        self.with("field_of", input)
    }

    fn with(mut self, field: &str, value: impl Into<Value>) -> Self {
        self.0[field] = value.into();
        self
    }
}

/// The options that a job was given.
pub struct Values(Map<String, Value>);

impl Values {
    pub(crate) fn parse(json: &str) -> Result<Self> {
        Ok(Self(serde_json::from_str(json).context("the job's options are not a JSON object")?))
    }

    /// Reads one option. The host fills in defaults, but not for an option that a swap has added since the job began.
    pub fn take<T: OptionType>(&mut self, name: &str, default: Option<T>) -> Result<T> {
        match self.0.remove(name) {
            Some(value) => T::from_json(name, &value).with_context(|| format!("--{name} cannot be {value}")),
            None => default.or_else(T::absent).with_context(|| format!("--{name} is required")),
        }
    }
}

/// A type that a field of [`Options`](trait@Options) may have.
pub trait OptionType: Sized {
    /// The type without any `Option` or `Vec` around it.
    type Single: OptionType;

    /// Adds what the type says about the option.
    fn describe(spec: Spec) -> Spec;

    /// Reads the value of the option called `name`, if it fits.
    fn from_json(name: &str, value: &Value) -> Option<Self>;

    /// The reverse of `from_json`.
    fn to_json(&self) -> Value;

    /// The value of an option that was left out, if it may be.
    fn absent() -> Option<Self> {
        None
    }
}

macro_rules! scalar_options {
    ($($type:ty),* => $kind:literal $(, $field:ident = $value:expr)* $(; absent = $absent:expr)?) => {
        scalar_options!(@each [$($type),*] {
            type Single = Self;

            fn describe(spec: Spec) -> Spec {
                spec.with("type", $kind)$(.with(stringify!($field), $value))*
            }

            fn from_json(_name: &str, value: &Value) -> Option<Self> {
                serde::Deserialize::deserialize(value).ok()
            }

            fn to_json(&self) -> Value {
                json!(self)
            }

            $(fn absent() -> Option<Self> {
                Some($absent)
            })?
        });
    };
    (@each [$($type:ty),*] $body:tt) => { $(impl OptionType for $type $body)* };
}

scalar_options!(String => "text");
scalar_options!(bool => "flag"; absent = false);
scalar_options!(f32, f64 => "number");
scalar_options!(i64 => "integer");
scalar_options!(u64 => "integer", minimum = 0);
scalar_options!(usize => "integer", minimum = 0, maximum = u32::MAX);
scalar_options!(i8, i16, i32, u8, u16, u32 => "integer", minimum = Self::MIN, maximum = Self::MAX);

macro_rules! file_option {
    ($type:ty => $kind:literal $(, $field:ident = $value:expr)?) => {
        impl OptionType for $type {
            type Single = Self;

            fn describe(spec: Spec) -> Spec {
                spec.with("type", $kind)$(.with(stringify!($field), $value))?
            }

            fn from_json(name: &str, value: &Value) -> Option<Self> {
                Some(Self { option: name.to_owned(), name: value.as_str()?.to_owned() })
            }

            fn to_json(&self) -> Value {
                self.name().into()
            }
        }
    };
}

file_option!(Input => "input");
file_option!(Output => "output");
file_option!(InputFolder => "input-folder");
file_option!(InputFileOrFolder => "input", or_folder = true);
file_option!(OutputFolder => "output-folder");

impl<T: Choice> OptionType for T {
    type Single = Self;

    fn describe(spec: Spec) -> Spec {
        spec.with("type", "choice").with("choices", T::NAMES)
    }

    fn from_json(_name: &str, value: &Value) -> Option<Self> {
        T::from_name(value.as_str()?)
    }

    fn to_json(&self) -> Value {
        self.name().into()
    }
}

impl<T: OptionType> OptionType for Option<T> {
    type Single = T::Single;

    fn describe(spec: Spec) -> Spec {
        T::describe(spec)
    }

    fn from_json(name: &str, value: &Value) -> Option<Self> {
        T::from_json(name, value).map(Some)
    }

    fn to_json(&self) -> Value {
        self.as_ref().map(T::to_json).into()
    }

    fn absent() -> Option<Self> {
        Some(None)
    }
}

impl<T: OptionType> OptionType for Vec<T> {
    type Single = T::Single;

    fn describe(spec: Spec) -> Spec {
        T::describe(spec).with("multiple", true)
    }

    fn from_json(name: &str, value: &Value) -> Option<Self> {
        value.as_array()?.iter().map(|value| T::from_json(name, value)).collect()
    }

    fn to_json(&self) -> Value {
        self.iter().map(T::to_json).collect()
    }

    fn absent() -> Option<Self> {
        Some(Vec::new())
    }
}
