import type { DefinitionIdentity } from "@holdfast/file-pipeline/plugin";

/** The members that every bundled definition begins with. */
export function identity(id: string, name: string, description: string): DefinitionIdentity {
  return {
    id: `builtin.${id}`,
    version: "1.0.0",
    apiVersion: 1,
    defaultLocale: "en",
    nameKey: "name",
    descriptionKey: "description",
    messages: { en: { name, description } },
  };
}
