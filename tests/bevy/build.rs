fn main() {
    scenebake_compiler::build();
}
