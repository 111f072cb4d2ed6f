/** Plugin errors are known by their shape, since plugins bundle their own copy of the class. */
export interface PluginErrorShape extends Error {
  code: string;
  retryable: boolean;
}

export function pluginError(code: string, message: string): PluginErrorShape {
  return Object.assign(new Error(message), { name: "PluginError", code, retryable: false });
}
