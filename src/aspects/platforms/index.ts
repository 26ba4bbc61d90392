export * from './platforms-aspect';
export * from './types';
