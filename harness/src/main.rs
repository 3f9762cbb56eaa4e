fn main() -> std::process::ExitCode {
    cellrig::commands::main()
}
