// What the manual's samples may use without declaring it.
declare const app: import('cdktf').App;
declare const stack: import('cdktf').TerraformStack;
