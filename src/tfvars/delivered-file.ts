/** The file in a stack's folder that holds its values. Both engines load it unasked, because of its ending. */
export const DELIVERED_VARIABLES_FILE = 'groundwork.auto.tfvars';
