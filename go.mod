module github.com/spicectl/spicectl

go 1.26.0
