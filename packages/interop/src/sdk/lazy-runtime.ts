export type LazyLoader<T> = (() => Promise<T>) & { peek(): Promise<T> | undefined; clear(): void };

export function createLazyRuntimeSurface<Module, Surface>(
  load: () => Promise<Module>,
  select: (module: Module) => Surface,
): LazyLoader<Surface> {
  let loading: Promise<Surface> | undefined;
  return Object.assign(() => (loading ??= load().then(select)), {
    peek: () => loading,
    clear() {
      loading = undefined;
    },
  });
}

export function createLazyRuntimeModule<Module>(load: () => Promise<Module>): LazyLoader<Module> {
  return createLazyRuntimeSurface(load, (module) => module);
}

export function createLazyRuntimeNamedExport<Module, Key extends keyof Module>(
  load: () => Promise<Module>,
  key: Key,
): LazyLoader<Module[Key]> {
  return createLazyRuntimeSurface(load, (module) => module[key]);
}
