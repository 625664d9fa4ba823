fn main() -> std::process::ExitCode {
    airstep::cli::main()
}
