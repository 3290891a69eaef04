//! Files for packagers and editors: completions, the man page and the settings' schema.

use clap::CommandFactory;
use nir_settings::Settings;
use schemars::generate::SchemaSettings;

use super::{Cli, Outcome, Status, output};

#[derive(Debug, clap::Subcommand)]
pub(super) enum Command {
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,
    /// Print the JSON schema of nir-lsp.toml
    Schema,
}

impl Command {
    pub(super) fn run(self) -> Outcome {
        let mut bytes = Vec::new();
        match self {
            Self::Completions { shell } => {
                clap_complete::generate(shell, &mut Cli::command(), "nir-lsp", &mut bytes)
            }
            Self::Man => man_page(&mut bytes)?,
            Self::Schema => {
                let settings =
                    SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
                output::json(&settings.into_generator().into_root_schema_for::<Settings>())?;
            }
        }
        output::raw(&bytes)?;
        Ok(Status::Fine)
    }
}

/// One page for all commands, so that there is one file to install.
fn man_page(page: &mut Vec<u8>) -> std::io::Result<()> {
    let mut cli = Cli::command().disable_help_subcommand(true);
    cli.build();
    let whole = clap_mangen::Man::new(cli.clone());
    whole.render_title(page)?;
    whole.render_name_section(page)?;
    whole.render_synopsis_section(page)?;
    whole.render_description_section(page)?;
    whole.render_options_section(page)?;
    for command in cli.get_subcommands() {
        let (man, mut sections) = (clap_mangen::Man::new(command.clone()), Vec::new());
        man.render_synopsis_section(&mut sections)?;
        man.render_description_section(&mut sections)?;
        man.render_options_section(&mut sections)?;
        let sections = String::from_utf8_lossy(&sections).replace(".SH ", ".SS ");
        page.extend(format!(".SH \"COMMAND {}\"\n{sections}", command.get_name()).bytes());
    }
    whole.render_extra_section(page)
}
