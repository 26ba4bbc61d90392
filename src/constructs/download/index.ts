export * from './checksum';
export * from './downloaded-image';
export * from './downloaded-image-props';
