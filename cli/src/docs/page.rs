//! Prints an outline as Markdown. Whatever comes from the schema passes through [`text`](super::text) first.

use cfn_schema::{HookAction, HookSchema};

use super::outline::{Entry, Outline, Section, Type, anchor};
use super::syntax;
use super::text::{code, codes, line, prose};

/// `hook` is the schema that the outline is of, if that is a hook's.
pub fn print(outline: &Outline, hook: Option<&HookSchema>) -> String {
    let mut page = Page { outline, blocks: Vec::new() };
    page.add(format!("# {}", line(outline.type_name)));
    page.add(prose(outline.sections[0].description));
    if let Some(hook) = hook {
        page.hook(hook);
    } else {
        page.resource();
        page.return_values();
    }
    if let Some(configuration) = outline.configuration {
        page.add("## Type configuration");
        page.add("Each account sets this in each region, with `aws cloudformation set-type-configuration`.");
        if hook.is_some() {
            page.add("It goes under `CloudFormationConfiguration.HookConfiguration.Properties`.");
        }
        page.object(&outline.sections[configuration]);
    }
    for (index, section) in outline.sections.iter().enumerate().skip(1) {
        if Some(index) != outline.configuration {
            page.add(format!("## {}", section.title));
            page.object(section);
        }
    }
    page.blocks.join("\n\n") + "\n"
}

struct Page<'o> {
    outline: &'o Outline<'o>,
    /// Headings, paragraphs, lists and blocks of code.
    blocks: Vec<String>,
}

impl Page<'_> {
    fn add(&mut self, block: impl Into<String>) {
        self.blocks.extend(Some(block.into()).filter(|block| !block.is_empty()));
    }

    fn add_list(&mut self, items: impl IntoIterator<Item = String>) {
        self.add(items.into_iter().map(|item| format!("- {item}")).collect::<Vec<_>>().join("\n"));
    }

    fn hook(&mut self, hook: &HookSchema) {
        self.add("## Targets");
        for action in HookAction::all().filter(|action| !hook.targets(*action).is_empty()) {
            self.add(format!("### Before {action}"));
            self.add_list(hook.targets(action).into_iter().map(code));

            let mut permissions = hook.provider().permissions(action.handler());
            permissions.retain(|permission| !permission.is_empty());
            if !permissions.is_empty() {
                self.add(format!("For these, the hook's role needs {}.", codes(permissions)));
            }
        }
    }

    fn resource(&mut self) {
        let outline = self.outline;
        let resource = &outline.sections[0];
        self.add("## Syntax");
        self.add(syntax::of_resource(outline));

        self.add("## Properties");
        if resource.entries.is_empty() {
            self.add("This type has no properties that a template can set.");
        } else if !outline.is_updatable {
            self.add("This type has no update handler, so every change replaces the resource.");
        }
        if outline.deletes_before_replacing {
            self.add("A replacement deletes the old resource before it creates the new one.");
        }
        self.properties(resource);
    }

    fn return_values(&mut self) {
        let outline = self.outline;
        self.add("## Return values");
        self.add("### Ref");
        self.add(match &outline.identifier[..] {
            [only] => format!("`Ref` returns {}.", code(only)),
            parts => format!("`Ref` returns {}, in that order and joined by `|`.", codes(parts)),
        });

        self.add("### Fn::GetAtt");
        self.add(if outline.attributes.is_empty() {
            "This type has no attributes."
        } else {
            "`Fn::GetAtt` returns these attributes."
        });
        for attribute in &outline.attributes {
            self.entry("####", attribute);
        }
        if !outline.other_outputs.is_empty() {
            self.add("### Other read-only values");
            self.add("These are within lists or maps, where `Fn::GetAtt` cannot name them.");
            self.add_list(outline.other_outputs.iter().map(|path| code(path)));
        }
    }

    fn object(&mut self, section: &Section) {
        self.add(prose(section.description));
        if section.entries.is_empty() {
            self.add("It has no properties to set.");
        } else {
            self.add(syntax::of_object(self.outline, section));
        }
        self.properties(section);
    }

    fn properties(&mut self, section: &Section) {
        if !section.required_sets.is_empty() {
            self.add("It has several alternatives, which require these properties:");
            self.add_list(section.required_sets.iter().cloned());
        }
        for entry in &section.entries {
            self.entry("###", entry);
        }
    }

    fn entry(&mut self, level: &str, entry: &Entry) {
        self.add(format!("{level} {}", code(&entry.name)));
        self.add(prose(entry.description));
        let type_line = format!("Type: {}", self.types(&entry.types));
        self.add_list([type_line].into_iter().chain(entry.facts.iter().map(|fact| capitalized(fact))));
    }

    fn types(&self, types: &[Type]) -> String {
        let inner = |types: &[Type]| match types {
            [_] => self.types(types),
            _ => format!("({})", self.types(types)),
        };
        let each = types.iter().map(|one| match one {
            Type::Plain(name) => (*name).into(),
            Type::Object(section) => self.link(*section),
            Type::List(items) => format!("List of {}", inner(items)),
            Type::Map(values) => format!("Map of {}", inner(values)),
        });
        each.collect::<Vec<String>>().join(" or ")
    }

    fn link(&self, section: usize) -> String {
        // A recursive schema can lead back to a root, whose heading is not its title.
        let title = match section {
            0 => "Properties",
            _ if Some(section) == self.outline.configuration => "Type configuration",
            _ => &self.outline.sections[section].title,
        };
        format!("[{title}](#{})", anchor(title))
    }
}

fn capitalized(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(characters).collect()
}
