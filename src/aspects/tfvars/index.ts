export * from './tfvars-aspect';
