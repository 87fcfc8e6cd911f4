//! The tiles that the console shows under a map.

use std::str::FromStr;

use serde::Serialize;
use url::{Host, Url};
use utoipa::ToSchema;

#[derive(Clone, Serialize, ToSchema)]
pub struct BaseMap {
    /// Web Mercator raster tiles, with `{z}`, `{x}` and `{y}` or `{-y}` in it.
    #[schema(value_type = String)]
    pub tiles: TileUrl,
    /// The credit that the tiles' provider asks for.
    #[schema(required)]
    pub credit: Option<String>,
}

#[derive(Clone, Serialize)]
#[serde(transparent)]
pub struct TileUrl {
    template: String,
    #[serde(skip)]
    pub(crate) origin: String,
}

impl FromStr for TileUrl {
    type Err = &'static str;

    fn from_str(template: &str) -> Result<Self, Self::Err> {
        let has_places = ["{z}", "{x}", "y}"].iter().all(|place| template.contains(place));
        let url = Url::parse(template).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        match url.filter(|url| has_places && url.host().is_some_and(fits_content_policy)) {
            Some(url) => Ok(Self { template: template.into(), origin: url.origin().ascii_serialization() }),
            None => Err(
                "give one host, and the places of a tile's numbers, as in https://tiles.example.org/{z}/{x}/{y}.png",
            ),
        }
    }
}

/// A content security policy cannot name an IPv6 address, and other characters could end its directive.
fn fits_content_policy(host: Host<&str>) -> bool {
    host.to_string().bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-.".contains(&byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_template_needs_its_places_and_one_plain_host() {
        let origin = |template: &str| template.parse::<TileUrl>().map(|url| url.origin).ok();
        assert_eq!(origin("https://a.example:8443/{z}/{x}/{-y}.png?key=1").unwrap(), "https://a.example:8443");
        for wrong in
            ["https://a.example/{z}.png", "https://{s}.example/{z}/{x}/{y}", "https://a;b/{z}/{x}/{y}", "/{z}/{x}/{y}"]
        {
            assert_eq!(origin(wrong), None, "{wrong}");
        }
    }
}
