// Prints what a program may use of the TypeScript package: each export, its members, and its strings.

import { fileURLToPath } from "node:url";

import ts from "typescript";

const DIST = fileURLToPath(new URL("../../client/web/dist/", import.meta.url));
const ENTRY_POINTS = {
  "tickrelay": "index.d.ts", "tickrelay/node": "node/index.d.ts", "tickrelay/replay": "replay.d.ts",
};
const DEPTH_MAX = 2;

const program = ts.createProgram(Object.values(ENTRY_POINTS).map((file) => DIST + file), {
  target: ts.ScriptTarget.ES2022, module: ts.ModuleKind.NodeNext, strict: true, types: [],
});
const checker = program.getTypeChecker();

function isPublic({ declarations: [declaration] = [] }) {
  return declaration?.getSourceFile().fileName.startsWith(DIST) &&
    !(ts.getCombinedModifierFlags(declaration) & ts.ModifierFlags.Private) &&
    !ts.getJSDocTags(declaration).some(({ tagName }) => tagName.text === "internal");
}

function* describe(path, type, depth) {
  yield path;
  for (const variant of type.isUnion() ? type.types : [type]) {
    if (variant.isStringLiteral()) yield `${path} "${variant.value}"`;
    if (depth === DEPTH_MAX) continue;
    for (const member of variant.getProperties().filter(isPublic)) {
      if (member.name.startsWith("__@")) continue;
      yield* describe(`${path}.${member.name}`, checker.getTypeOfSymbol(member), depth + 1);
    }
  }
}

const lines = new Set();
const seen = new Set();
for (const [name, file] of Object.entries(ENTRY_POINTS)) {
  for (const exported of checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(DIST + file)))) {
    const symbol = exported.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
    const isType = symbol.flags & ts.SymbolFlags.Type;
    const type = isType ? checker.getDeclaredTypeOfSymbol(symbol) : checker.getTypeOfSymbol(symbol);
    for (const line of describe(`${name} ${exported.name}`, type, seen.has(symbol) ? DEPTH_MAX : 0)) lines.add(line);
    seen.add(symbol);
  }
}
console.log([...lines].sort().join("\n"));
