export * from './checking-aspect';
export * from './findings';
export * from './suppressions';
export * from './types';
