// Writes the settings of nir-lsp.schema.json into package.json, so that both come from the Rust types.

import { readFileSync, writeFileSync } from "node:fs";

/**
 * @typedef {object} Schema
 * @property {string | string[]} [type]
 * @property {string} [description]
 * @property {unknown[]} [enum]
 * @property {unknown} [const]
 * @property {Schema[]} [anyOf]
 * @property {Schema[]} [oneOf]
 * @property {Record<string, Schema>} [properties]
 */

/** The extension's own settings, which the server does not read. */
const OWN = /^nir-lsp\.(server|trace)\./;

/**
 * The branches of a schema that has alternatives, at any depth.
 * @param {Schema} schema
 * @returns {Schema[]}
 */
function alternatives(schema) {
  return (schema.anyOf ?? schema.oneOf)?.flatMap(alternatives) ?? [schema];
}

/**
 * A setting whose default is null, which leaves the value to nir-lsp.toml or the text.
 * @param {Schema} schema
 * @returns {object}
 */
function setting(schema) {
  const branches = alternatives(schema).filter(({ type }) => type !== "null");
  const words = branches.flatMap((branch) => branch.enum ?? branch.const ?? []).filter((word) => word !== null);
  const type = [...new Set([...branches.flatMap((branch) => branch.type ?? []), "null"])];
  const shape = words.length > 0 ? { enum: [null, ...words] } : branches[0];
  return { ...shape, type, default: null, description: undefined, markdownDescription: schema.description };
}

/** @type {Schema} */
const schema = JSON.parse(readFileSync("nir-lsp.schema.json", "utf8"));
const manifest = JSON.parse(readFileSync("package.json", "utf8"));
const { configuration } = manifest.contributes;
const generated = Object.entries(schema.properties ?? {}).flatMap(([section, { properties }]) =>
  Object.entries(properties ?? {}).map(([key, value]) => [`nir-lsp.${section}.${key}`, setting(value)]),
);
const own = Object.entries(configuration.properties).filter(([key]) => OWN.test(key));
configuration.properties = Object.fromEntries([...generated, ...own]);
writeFileSync("package.json", `${JSON.stringify(manifest, null, 2)}\n`);
