mod cli;

fn main() -> std::process::ExitCode {
    if tfreap::demo::play_the_orphan() {
        return std::process::ExitCode::SUCCESS;
    }
    cli::run()
}
