//! The derive macros of `taskbag-sdk`, which documents and re-exports them.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Attribute, Data, DeriveInput, Error, Expr, ExprLit, Field, Fields, Ident, Lit, Meta, Result};

/// Makes each field of a struct an option, and its doc comment the help.
#[proc_macro_derive(Options, attributes(option))]
pub fn derive_options(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    syn::parse(input).and_then(options).unwrap_or_else(Error::into_compile_error).into()
}

/// Lets an enum be the type of an option. Its variants, in kebab case, are the choices.
#[proc_macro_derive(Choice)]
pub fn derive_choice(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    syn::parse(input).and_then(choice).unwrap_or_else(Error::into_compile_error).into()
}

fn options(input: DeriveInput) -> Result<TokenStream> {
    let name = &input.ident;
    let Data::Struct(data) = &input.data else {
        return Err(Error::new_spanned(name, "options must be a struct"));
    };
    let about = doc_comment(&input.attrs);
    let fields = data.fields.iter().map(option).collect::<Result<Vec<_>>>()?;
    let (specs, initializers): (Vec<_>, Vec<_>) = fields.into_iter().unzip();
    Ok(quote! {
        impl ::taskbag_sdk::Options for #name {
            const ABOUT: &'static str = #about;

            fn specs() -> ::std::vec::Vec<::taskbag_sdk::options::Spec> {
                ::std::vec![#(#specs),*]
            }

            fn read(values: &mut ::taskbag_sdk::options::Values) -> ::taskbag_sdk::Result<Self> {
                ::std::result::Result::Ok(Self { #(#initializers),* })
            }
        }
    })
}

/// The code that describes one option, and the code that reads it.
fn option(field: &Field) -> Result<(TokenStream, TokenStream)> {
    let ident = field.ident.as_ref().ok_or_else(|| Error::new_spanned(field, "an option needs a name"))?;
    let (ty, name, help) = (&field.ty, kebab_case(ident), doc_comment(&field.attrs));
    let mut spec = quote!(::taskbag_sdk::options::Spec::of::<#ty>(#name, #help));
    let mut default = quote!(::std::option::Option::None);
    for attribute in field.attrs.iter().filter(|attribute| attribute.path().is_ident("option")) {
        attribute.parse_nested_meta(|setting| {
            let key = setting.path.require_ident()?;
            let value: Expr = setting.value()?.parse()?;
            match key.to_string().as_str() {
                "default" => {
                    let value = if text_of(&value).is_some() { quote!(#value.into()) } else { quote!(#value) };
                    spec.extend(quote!(.default::<#ty>(#value)));
                    default = quote!(::std::option::Option::Some(#value));
                }
                "minimum" | "maximum" => spec.extend(quote!(.#key::<#ty>(#value))),
                "companions" | "companion_exceptions" | "extensions" | "check_options" => {
                    spec.extend(quote!(.#key(&#value)));
                }
                "attaches" | "check" | "field_of" => spec.extend(quote!(.#key(#value))),
                _ => {
                    return Err(setting.error(
                        "expected `default`, `minimum`, `maximum`, `companions`, `companion_exceptions`, \
                         `extensions`, `check`, `check_options`, `field_of` or `attaches`",
                    ));
                }
            }
            Ok(())
        })?;
    }
    Ok((spec, quote!(#ident: values.take(#name, #default)?)))
}

fn choice(input: DeriveInput) -> Result<TokenStream> {
    let name = &input.ident;
    let variants: Vec<_> = match &input.data {
        Data::Enum(data) if data.variants.iter().all(|variant| matches!(variant.fields, Fields::Unit)) => {
            data.variants.iter().map(|variant| &variant.ident).collect()
        }
        _ => return Err(Error::new_spanned(name, "a choice must be an enum whose variants hold nothing")),
    };
    let spellings: Vec<_> = variants.iter().map(|variant| kebab_case(variant)).collect();
    Ok(quote! {
        impl ::taskbag_sdk::Choice for #name {
            const NAMES: &'static [&'static str] = &[#(#spellings),*];

            fn name(&self) -> &'static str {
                match self { #(Self::#variants => #spellings),* }
            }

            fn from_name(name: &str) -> ::std::option::Option<Self> {
                match name {
                    #(#spellings => ::std::option::Option::Some(Self::#variants),)*
                    _ => ::std::option::Option::None,
                }
            }
        }
    })
}

/// A doc comment with the lines of each paragraph joined, so that a terminal or a form can wrap them.
fn doc_comment(attributes: &[Attribute]) -> String {
    let lines = attributes.iter().filter_map(|attribute| match &attribute.meta {
        Meta::NameValue(meta) if meta.path.is_ident("doc") => text_of(&meta.value),
        _ => None,
    });
    let lines: Vec<_> = lines.map(|line| line.trim().to_owned()).collect();
    let paragraphs = lines.split(String::is_empty).map(|paragraph| paragraph.join(" "));
    paragraphs.collect::<Vec<_>>().join("\n\n")
}

fn text_of(expression: &Expr) -> Option<String> {
    match expression {
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => Some(text.value()),
        _ => None,
    }
}

fn kebab_case(ident: &Ident) -> String {
    let mut name = String::new();
    for letter in ident.to_string().trim_start_matches("r#").replace('_', "-").chars() {
        if letter.is_uppercase() && !name.is_empty() {
            name.push('-');
        }
        name.extend(letter.to_lowercase());
    }
    name
}
