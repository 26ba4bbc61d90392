module example.com/site

go 1.26

require (
	github.com/aws/jsii-runtime-go v1.143.0
	github.com/cdktf-groundwork/cdktf-groundwork-go/groundwork v0.2.0
	github.com/hashicorp/terraform-cdk-go/cdktf v0.21.0
)

tool github.com/cdktf-groundwork/cdktf-groundwork-go/groundwork/cmd/groundwork
