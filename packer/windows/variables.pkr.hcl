variable "iso" {
  type        = string
  description = "The path of the installation media, which the operator supplies."
}

variable "iso_sha256" {
  type = string
}

variable "edition" {
  type        = string
  description = "The name of an image in the media's install.wim."
}

variable "product_key" {
  type        = string
  default     = ""
  sensitive   = true
  description = "Evaluation media take none."
}

variable "build" {
  type = number
}

variable "ubr" {
  type        = number
  default     = -1
  description = "The revision that the media must install. -1 takes any."
}

variable "drivers" {
  type        = list(string)
  default     = []
  description = "Folders of unpacked storage and network drivers, for the machines that will run the image."
}

variable "firmwares" {
  type    = list(string)
  default = ["bios", "uefi"]
}

variable "tpm" {
  type        = bool
  default     = false
  description = "Whether Setup insists on a TPM and Secure Boot."
}

variable "clock" {
  type        = string
  default     = "utc"
  description = "The time at which the building guest starts, for a build that has expired."
}

variable "disk_gib" {
  type    = number
  default = 40
}

# patchlab sets the rest.

variable "accelerator" {
  type        = string
  default     = ""
  description = "kvm or tcg. Empty leaves the choice to Packer."
}

variable "folder" {
  type        = string
  description = "Receives the image. It holds install.iso, answers.iso and, for UEFI, code.fd and variables.fd."
}

variable "firmware" {
  type = string
}

variable "password" {
  type        = string
  sensitive   = true
  description = "The one on answers.iso. It lasts for this build."
}

variable "tpm_socket" {
  type    = string
  default = ""
}
