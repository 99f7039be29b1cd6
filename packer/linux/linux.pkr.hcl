# Two builds, in turn: null.seed makes a root disk without needing root,
# then qemu.image boots it, makes it bootable by itself, checks it and seals it.

source "null" "seed" {
  communicator = "none"
}

build {
  sources = ["source.null.seed"]

  provisioner "shell-local" {
    script = "${path.root}/scripts/seed.sh"
    execute_command = [
      "bash", "{{.Script}}", "${path.root}/files", var.folder, var.suite, var.keyring, var.mirror, var.release_sha256,
      join(",", var.components),
      join(",", concat([var.kernel], var.packages, local.boot_packages, local.system_packages, local.drive_packages, local.workload_packages)),
    ]
  }
}

source "qemu" "image" {
  iso_url          = "${var.folder}/seed.raw"
  iso_checksum     = "none"
  disk_image       = true
  disk_size        = "8G"
  disk_discard     = "unmap"
  disk_cache       = "unsafe"
  format           = "qcow2"
  skip_compaction  = true
  output_directory = "${var.folder}/output"
  vm_name          = "disk.qcow2"
  headless         = true
  accelerator      = var.accelerator
  cpus             = 2
  memory           = 1024

  qemuargs = [
    ["-cpu", "Westmere"],
    ["-kernel", "${var.folder}/vmlinuz"],
    ["-initrd", "${var.folder}/initrd.img"],
    ["-append", "root=/dev/vda3 rw console=ttyS0 quiet cryptomgr.notests"],
    ["-serial", "file:${var.folder}/serial.log"],
    ["-fw_cfg", "name=opt/io.systemd.credentials/patchlab.authorized_keys,file=${var.folder}/build-key.pub"],
    ["-netdev", "user,id=user.0,restrict=on,hostfwd=tcp:127.0.0.1:{{ .SSHHostPort }}-:22"],
  ]

  ssh_username           = "root"
  ssh_private_key_file   = "${var.folder}/build-key"
  ssh_timeout            = "15m"
  ssh_handshake_attempts = 100
  shutdown_command       = "systemctl poweroff"
}

build {
  sources = ["source.qemu.image"]

  provisioner "shell" {
    scripts = ["${path.root}/scripts/bootloader.sh", "${path.root}/scripts/check.sh"]
  }

  provisioner "file" {
    direction   = "download"
    source      = "/tmp/packages.tsv"
    destination = "${var.folder}/packages.tsv"
  }

  provisioner "shell" {
    script = "${path.root}/scripts/seal.sh"
  }
}
