import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

const TREE_SITTER = Object.fromEntries(
  ["grammar", "seq", "choice", "repeat", "repeat1", "optional", "prec", "token", "alias", "field", "RustRegex"].map((name) => [name, "readonly"]),
);

export default typescript.config(
  { ignores: ["**/dist", "**/node_modules"] },
  js.configs.recommended,
  {
    files: ["**/*.ts"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: { "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }] },
  },
  { files: ["**/*.mjs"], languageOptions: { globals: globals.node } },
  { files: ["**/media/*.js"], languageOptions: { globals: { ...globals.browser, acquireVsCodeApi: "readonly" } } },
  {
    files: ["**/grammar.js"],
    languageOptions: { globals: { ...globals.node, ...TREE_SITTER } },
    // A rule that needs no other rule takes `_`, and patterns are compiled by Rust's stricter regex syntax.
    rules: { "no-unused-vars": ["error", { argsIgnorePattern: "^_$" }], "no-useless-escape": "off" },
  },
);
