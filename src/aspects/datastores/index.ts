export * from './datastore-aspect';
export * from './inventory';
