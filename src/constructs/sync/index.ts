export * from './props';
export * from './synced-directory';
export * from './target';
export * from './target-options';
