export * from './checksum';
