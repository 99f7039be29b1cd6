variable "iso" {
  type        = string
  description = "The path of the distribution's minimal or DVD image."
}

variable "iso_sha256" {
  type = string
}

variable "release" {
  type        = string
  description = "How /etc/redhat-release must begin. An image of another release is not published."
}

variable "packages" {
  type        = list(string)
  default     = []
  description = "More packages of the ISO to install."
}

variable "disk_gib" {
  type    = number
  default = 12
}

variable "accelerator" {
  type        = string
  default     = ""
  description = "kvm or tcg. Empty leaves the choice to Packer."
}

variable "folder" {
  type        = string
  description = "Receives the image. It must hold install.iso, kickstart.iso and the throwaway key build-key."
}
