//! The forms that the registry wants of names, addresses and other short texts.

const MAX_URL_CHARACTERS: usize = 4096;
const MIN_PUBLISHER_ID_LENGTH: usize = 12;

/// Whether `name` is `Organization::Service::Resource`, each part 2 to 64 letters or digits.
pub fn is_type_name(name: &str) -> bool {
    name.split("::").count() == 3 && name.split("::").all(|part| part.len() >= 2 && is_name(part))
}

/// Whether the registry allows `name` for a property or a definition.
pub(super) fn is_name(name: &str) -> bool {
    (1..=64).contains(&name.len()) && is_alphanumeric(name)
}

/// Whether `pointer` has the form of one to a top-level property, such as `/properties/Id`.
pub(super) fn is_top_level_pointer(pointer: &str) -> bool {
    pointer.strip_prefix("/properties/").is_some_and(is_alphanumeric)
}

/// Whether `id` has enough letters and digits in a row. The registry asks nothing of the rest.
pub(super) fn is_publisher_id(id: &str) -> bool {
    id.split(|c: char| !c.is_ascii_alphanumeric()).any(|run| run.len() >= MIN_PUBLISHER_ID_LENGTH)
}

/// Whether `uri` can lead to a page of the console: it is a path, or an https address.
pub(super) fn is_console_link(uri: &str) -> bool {
    uri.starts_with('/') || uri.starts_with("https:")
}

/// Whether Python can join a reference to `id`. It cannot to a bare fragment, or to a name like `urn:a:b`.
pub(super) fn is_base_for_references(id: &str) -> bool {
    let has_no_path = id.contains(':') && !id.contains('/');
    !has_no_path && !id.starts_with('#')
}

/// Whether `url` is one line with `https://` and a host. A port may follow, and then a path or a query.
pub(super) fn is_https_url(url: &str) -> bool {
    if url.chars().count() > MAX_URL_CHARACTERS || url.contains('\n') {
        return false;
    }
    let Some(rest) = url.strip_prefix("https://") else { return false };
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    let (host, port) = authority.split_once(':').unwrap_or((authority, ""));
    is_host(host) && port.chars().all(|c| c.is_ascii_digit() || c == ':')
}

fn is_host(host: &str) -> bool {
    let may_be_outermost = |c: char| c.is_ascii_alphanumeric();
    let may_be_inside = |c: char| c.is_alphanumeric() || matches!(c, '-' | '.' | '_');
    host.len() >= 2
        && host.starts_with(may_be_outermost)
        && host.ends_with(may_be_outermost)
        && host.chars().all(may_be_inside)
}

fn is_alphanumeric(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric())
}
