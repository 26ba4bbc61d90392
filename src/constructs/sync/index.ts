export * from './props';
export * from './sync-options';
export * from './synced-directory';
export * from './synced-file';
export * from './target';
export * from './target-options';
